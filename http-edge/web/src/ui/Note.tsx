import type { ReactNode } from 'react';

import { Icon, type IconName } from './Icon.tsx';

interface NoteProps {
  tone: 'caution' | 'danger';
  title: string;
  children: ReactNode;
  action?: ReactNode;
}

/** Something to know about an answer (caution), or the reason why there is none (danger). */
export function Note({ tone, title, children, action }: NoteProps) {
  return (
    <div className={`note ${tone}`} role={tone === 'danger' ? 'alert' : 'note'}>
      <Icon name={tone === 'danger' ? 'alert' : 'info'} />
      <div>
        <strong>{title}</strong>
        <p>{children}</p>
        {action}
      </div>
    </div>
  );
}

/** An answer that is known to hold nothing. */
export function Empty({ icon, title, children }: { icon: IconName; title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <Icon name={icon} framed />
      <strong>{title}</strong>
      <p className="muted">{children}</p>
    </div>
  );
}
