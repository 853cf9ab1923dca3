import { useEffect, useRef } from 'react';

/** Names the page and its tab. It takes the focus on arrival, so that a screen reader announces the move. */
export function PageTitle({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.focus();
  }, []);
  useEffect(() => {
    document.title = children.includes('Roster') ? children : `${children} · Roster`;
  }, [children]);

  return (
    <h1 ref={heading} tabIndex={-1}>
      <bdi>{children}</bdi>
    </h1>
  );
}
