import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useLocation } from "react-router";
import { Page, type PageProps } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";

interface Props<T> extends Pick<PageProps, "title" | "parent"> {
  read: () => Promise<T>;
  /** What picks the definition, besides the page's path. */
  version?: string;
  children: (stored: T) => ReactNode;
}

/** Reads a definition to edit: once, and never from the cache, as saving an old copy would undo others' work. */
export function Opening<T>({ read, version, children, ...page }: Props<T>): ReactNode {
  const queryKey = ["opening", useLocation().pathname, version];
  const query = useQuery({ queryKey, queryFn: read, gcTime: 0, staleTime: ({ state }) => (state.data ? "static" : 0) });
  if (query.data !== undefined) return children(query.data);
  return (
    <Page {...page}>
      <Loaded query={query}>{children}</Loaded>
    </Page>
  );
}
