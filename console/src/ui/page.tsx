import { type ReactNode, useEffect } from "react";
import { Link } from "react-router";

export interface PageProps {
  title: string;
  /** The list that this page belongs to. */
  parent?: { to: string; label: string };
  /** Beside the title: a status, a version. */
  badge?: ReactNode;
  subtitle?: ReactNode;
  actions?: ReactNode;
  /** Takes the window's height, for a page whose parts scroll by themselves. */
  fill?: boolean;
  children: ReactNode;
}

export function Page({ title, parent, badge, subtitle, actions, fill, children }: PageProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Downbeat`;
  }, [title]);

  return (
    <div className={fill ? "page stack fill" : "page stack"}>
      <div className="page-head">
        <div className="grow">
          <div className="row">
            {parent && (
              <>
                <Link className="page-parent" to={parent.to}>
                  {parent.label}
                </Link>
                <span className="page-parent" aria-hidden>
                  /
                </span>
              </>
            )}
            <h1 className="clip" title={title}>
              {title}
            </h1>
            {badge}
          </div>
          {subtitle && <div className="muted">{subtitle}</div>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  title?: string;
  actions?: ReactNode;
  /** No padding, for a table or a graph. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, actions, flush, className = "", children }: CardProps): ReactNode {
  return (
    <section className={`card ${className}`} aria-label={title}>
      {title && (
        <div className="card-head row">
          <h2 className="grow clip">{title}</h2>
          {actions}
        </div>
      )}
      {flush ? children : <div className="card-body stack">{children}</div>}
    </section>
  );
}

/** Labelled values, in a column or `across`. One without a value is left out. */
export function Facts({ facts, across }: { facts: [label: string, value: ReactNode][]; across?: boolean }): ReactNode {
  return (
    <dl className={across ? "facts across" : "facts"}>
      {facts
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
