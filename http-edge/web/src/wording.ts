// How the API's values read to a person.

import type { Role } from '@roster/clients/active/query.schemas';

export interface Party {
  party_id: string;
  asserted_name: string | null;
}

export const roleNames: Record<Role, string> = {
  'project-administrator': 'Administrator',
  developer: 'Developer',
};

export function hasName(party: Party): party is Party & { asserted_name: string } {
  return Boolean(party.asserted_name?.trim());
}

/** The asserted name, or else a neutral label. Nothing else is known to be this person's name. */
export function nameOf(party: Party): string {
  return hasName(party) ? party.asserted_name : `Member ${party.party_id.slice(0, 8)}`;
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}

export const alphabetically = new Intl.Collator(undefined, { numeric: true }).compare;

const dateTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function localTime(timestamp: string): string {
  return dateTime.format(new Date(timestamp));
}
