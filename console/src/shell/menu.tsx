import { ChevronsUpDown, type LucideIcon } from "lucide-react";
import { type ReactNode, useId, useRef } from "react";

interface Props {
  /** What `value` is. */
  label: string;
  value: string;
  icon: LucideIcon;
  children: ReactNode;
}

/** A button in the sidebar that opens links and buttons. The browser sees to Esc, clicks outside and the order of Tab. */
export function Menu({ label, value, icon: Icon, children }: Props): ReactNode {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const name = `${label}: ${value}`;
  return (
    <>
      <button
        type="button"
        className="nav-link menu-button"
        aria-label={name}
        title={name}
        popoverTarget={id}
        onClick={({ currentTarget }) =>
          list.current?.style.setProperty("--top", `${currentTarget.getBoundingClientRect().bottom + 4}px`)
        }
      >
        <Icon />
        <span className="clip grow">{value}</span>
        <ChevronsUpDown />
      </button>
      <div
        id={id}
        ref={list}
        className="menu"
        popover="auto"
        role="group"
        aria-label={label}
        onClick={({ currentTarget }) => currentTarget.hidePopover()}
      >
        {children}
      </div>
    </>
  );
}
