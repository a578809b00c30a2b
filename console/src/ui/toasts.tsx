import { CircleAlert, CircleCheck, X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useWords } from "../shell/preferences.ts";
import { createStore, useStore } from "../shell/store.ts";
import { uiWords } from "../words/ui.ts";
import { IconButton } from "./button.tsx";

interface Toast {
  text: string;
  isFailure: boolean;
}

const MAX_SHOWN = 4;
const SUCCESS_MS = 4000;
const shown = createStore<Toast[]>([]);

const dismiss = (gone: Toast): void => shown.set(shown.get().filter((other) => other !== gone));

function show(added: Toast): Toast {
  shown.set([...shown.get().filter(({ text }) => text !== added.text), added].slice(-MAX_SHOWN));
  return added;
}

export function toast(text: string): void {
  setTimeout(dismiss, SUCCESS_MS, show({ text, isFailure: false }));
}

/** Stays until it is closed. */
export function toastFailure(text: string): void {
  show({ text, isFailure: true });
}

export function Toasts(): ReactNode {
  const t = useWords(uiWords);
  const toasts = useStore(shown);
  const ref = useRef<HTMLDivElement>(null);

  // Showing a popover again puts it above a dialog that has opened since.
  useEffect(() => {
    ref.current?.togglePopover(false);
    ref.current?.togglePopover(true);
  }, [toasts]);

  return (
    <div ref={ref} className="toasts" popover="manual">
      {toasts.map((item) => (
        <div
          key={item.text}
          className="toast"
          data-tone={item.isFailure ? "red" : "green"}
          role={item.isFailure ? "alert" : "status"}
        >
          {item.isFailure ? <CircleAlert /> : <CircleCheck />}
          <div className="grow">
            {item.isFailure && <h2>{t.callFailed}</h2>}
            {item.text}
          </div>
          <IconButton small icon={X} label={t.close} onClick={() => dismiss(item)} />
        </div>
      ))}
    </div>
  );
}
