import { Check, Copy, LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { Link } from "react-router";
import { useWords } from "../shell/preferences.ts";
import { uiWords } from "../words/ui.ts";

interface Look {
  kind?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: LucideIcon;
}

type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

function classOf({ kind, small }: Look, isSquare: boolean): string {
  return ["button", kind, small && "small", isSquare && "square"].filter(Boolean).join(" ");
}

export function Button({ kind, small, icon: Icon, busy, disabled, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" className={classOf({ kind, small }, !children)} disabled={disabled || busy} {...rest}>
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string; icon: LucideIcon }): ReactNode {
  return <Button kind="quiet" aria-label={label} title={label} {...rest} />;
}

export function LinkButton({
  kind,
  small,
  icon: Icon,
  children,
  ...rest
}: Look & ComponentProps<typeof Link>): ReactNode {
  return (
    <Link className={classOf({ kind, small }, !children)} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

/** `text` is a function where making the text is costly. */
export function CopyButton({ text }: { text: string | (() => string) }): ReactNode {
  const t = useWords(uiWords);
  const [isCopied, setCopied] = useState(false);

  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(typeof text === "string" ? text : text());
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (!isSecureContext) return null;
  return (
    <IconButton small icon={isCopied ? Check : Copy} label={isCopied ? t.copied : t.copy} onClick={() => void copy()} />
  );
}
