import { useId, type ReactNode } from 'react';

export function Section({ title, total, children }: { title: string; total?: number; children: ReactNode }) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {Boolean(total) && <span className="badge">{total}</span>}
      </header>
      {children}
    </section>
  );
}
