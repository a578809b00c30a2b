import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/content.css";
import "./styles/feedback.css";
import "./shell/shell.css";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { createBrowserRouter } from "react-router";
import { RouterProvider } from "react-router/dom";
import { routes } from "./routes.ts";
import { Gate } from "./session/gate.tsx";
import { basename } from "./session/place.ts";
import { language } from "./shell/preferences.ts";

// The server is often on this machine, so the browser's idea of being offline says nothing about it.
const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

// The server words some replies in the reader's language.
language.subscribe(() => void queries.invalidateQueries());

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <Gate>
      <RouterProvider router={createBrowserRouter(routes, { basename })} useTransitions={false} />
    </Gate>
  </QueryClientProvider>,
);
