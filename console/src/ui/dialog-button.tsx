import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "./button.tsx";

interface Props extends Omit<ComponentProps<typeof Button>, "onClick"> {
  /** Rendered while it is open, so that each opening starts with fresh fields. */
  dialog: (close: () => void) => ReactNode;
}

export function DialogButton({ dialog, ...button }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" {...button} onClick={() => setOpen(true)} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}
