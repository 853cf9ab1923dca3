import { hasName, type Party } from '../wording.ts';
import { Icon } from './Icon.tsx';

export function Avatar({ party }: { party: Party }) {
  const letters = hasName(party) ? initials(party.asserted_name) : '';
  // React sets styles through the object model, which the content security policy allows.
  const style: Record<string, number> = { '--hue': Number.parseInt(party.party_id.slice(0, 4), 16) % 360 };
  return (
    <span className={letters ? 'avatar tinted' : 'avatar'} style={style} aria-hidden="true">
      {letters || <Icon name="person" />}
    </span>
  );
}

function initials(name: string): string {
  const [first = '', ...rest] = name.split(/\s+/).flatMap((word) => word.match(/\p{L}/u) ?? []);
  return (first + (rest.at(-1) ?? '')).toUpperCase();
}
