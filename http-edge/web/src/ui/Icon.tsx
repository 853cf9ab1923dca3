const paths = {
  alert: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5v5.5M12 16.5h.01',
  back: 'M14 6l-6 6 6 6',
  document: 'M14 3H6v18h12V7l-4-4v4h4M9 12h6M9 16h6',
  down: 'M7 10l5 5 5-5',
  folder: 'M3 6h6l2 2.5h10V19H3z',
  forward: 'M10 6l6 6-6 6',
  info: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v5.5M12 7.5h.01',
  lock: 'M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3',
  mail: 'M3 6h18v12H3zM3 7l9 6 9-6',
  person: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 20c1-6.5 13-6.5 14 0',
  refresh: 'M19.5 14.5A8 8 0 1 1 19 8M20 3.5v5h-5',
  search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM20 20l-4-4',
};

export type IconName = keyof typeof paths;

/** Decoration only: the text beside an icon carries the meaning. */
export function Icon({ name, framed = false }: { name: IconName; framed?: boolean }) {
  return (
    <svg className={framed ? 'icon framed' : 'icon'} viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
