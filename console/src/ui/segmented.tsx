import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface Props<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
  /** An option with an icon shows only that. */
  options: { value: T; label: string; icon?: LucideIcon }[];
}

export function Segmented<T extends string>({ label, value, onChange, options }: Props<T>): ReactNode {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map(({ icon: Icon, ...option }) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          aria-label={Icon && option.label}
          title={Icon && option.label}
          onClick={() => onChange(option.value)}
        >
          {Icon ? <Icon /> : option.label}
        </button>
      ))}
    </div>
  );
}
