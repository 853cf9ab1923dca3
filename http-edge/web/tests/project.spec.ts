import { randomUUID } from 'node:crypto';

import { expect } from '@playwright/test';
import type { ProjectMember } from '@roster/clients/active/query.schemas';

import { button, example, inspect, json, returnToWindow, section, title } from './support/page.ts';
import { manager, member, signIn } from './support/teams.ts';
import { test } from './support/test.ts';

function roster(projectId: string, items: ProjectMember[], pending = 0) {
  return json({
    project_id: projectId,
    revision: 1,
    items,
    pending_member_count: pending,
    membership_complete: !pending,
  });
}

function developer(name: string): ProjectMember {
  return { party_id: randomUUID(), roles: ['developer'], asserted_name: name, asserted_name_revision: 1 };
}

test('an administrator sees members and, apart from them, invitations', async ({ page, glacier }) => {
  await page.goto(`/projects/${glacier}`);
  const members = section(page, 'Members');
  await expect(members.getByRole('listitem')).toHaveText([
    /Alice Lindqvist \(you\)Administrator/,
    /Bob Okafor\s*Developer/,
    /Carol Nguyen\s*Developer/,
  ]);
  await expect(members.getByRole('note')).toContainText('Membership is incomplete1 membership cannot be shown');
  await expect(members).not.toContainText(/invit/i);
  await expect(section(page, 'Invitations').getByRole('listitem').filter({ hasText: 'tomas.ruiz' })).toHaveText(
    /Expires .*Administrator/,
  );
  await expect(section(page, 'Your access')).toContainText('manage access');
  await inspect(page, 'administrator');
});

test('a developer sees members, and invitations are never asked for', async ({ page, glacier }) => {
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));
  await signIn(page.request, 'bob');
  await page.goto(`/projects/${glacier}`);

  await expect(section(page, 'Your access')).toContainText('Developer');
  await expect(section(page, 'Members')).toContainText('Bob Okafor (you)');
  await expect(section(page, 'Your access')).not.toContainText('manage access');
  await expect(section(page, 'Invitations')).toHaveCount(0);
  expect(asked.filter((url) => url.endsWith('/invitations'))).toEqual([]);
});

test('a forbidden, an unknown and a malformed Project read the same', async ({ page, glacier }) => {
  await signIn(page.request, 'erin');
  const texts = new Set<string>();
  for (const id of [glacier, randomUUID(), 'not-a-uuid']) {
    await page.goto(`/projects/${id}`);
    await expect(title(page)).toHaveText('Project unavailable');
    texts.add(await page.locator('body').innerText());
  }
  expect(texts.size).toBe(1);
  await inspect(page, 'project-unavailable');
});

test('what was shown goes when access does', async ({ page, own }) => {
  await own.team.invite('next@example.invalid', member);
  await page.goto(`/projects/${own.id}`);
  await expect(page.getByText('next@example.invalid')).toBeVisible();

  await own.team.grant(own.username, member);
  await own.team.revoke(own.username, manager);
  await expect(async () => {
    await button(page, 'Refresh').click();
    await expect(section(page, 'Your access')).toContainText('RoleDeveloper', { timeout: 500 });
  }).toPass();
  await expect(section(page, 'Invitations')).toHaveCount(0);

  await own.team.revoke(own.username, member);
  await expect(async () => {
    await returnToWindow(page);
    await expect(title(page)).toHaveText('Project unavailable', { timeout: 500 });
  }).toPass();
  await expect(section(page, 'Members')).toHaveCount(0);
  await page.getByRole('link', { name: 'Go to your Projects' }).click();
  await expect(page.getByText('No Projects yet')).toBeVisible();
});

test('each section has its own empty state', async ({ page, own }) => {
  await page.route('**/members', example('members-empty'));
  await page.goto(`/projects/${own.id}`);
  await expect(section(page, 'Members')).toContainText('No members');
  await expect(section(page, 'Invitations')).toContainText('No pending invitations');
  await inspect(page, 'sections-empty');
});

test('an incomplete roster with nobody to show is not called empty', async ({ page, glacier }) => {
  await page.route('**/members', roster(glacier, [], 3));
  await page.goto(`/projects/${glacier}`);
  await expect(section(page, 'Members')).toContainText('3 memberships cannot be shown');
  await expect(section(page, 'Members')).not.toContainText(/No members|Nobody|invit/i);
});

test('a member without a name gets a neutral label with a short id', async ({ page, glacier }) => {
  await page.route('**/members', example('members-name-absent'));
  await page.goto(`/projects/${glacier}`);
  await expect(section(page, 'Members').getByRole('listitem')).toContainText(['Member 7c3e9a10']);
  await expect(section(page, 'Members').getByRole('note')).toHaveCount(0);
});

test('hostile names stay text and keep to their place', async ({ page, own }) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const names = [markup, 'W'.repeat(200), '\u202Eeman desrever', ' '];
  await page.route('**/members', roster(own.id, names.map(developer)));
  await own.team.invite('"<b>bold</b>"@example.invalid', member);
  await page.goto(`/projects/${own.id}`);

  await expect(section(page, 'Members').getByText(markup)).toBeVisible();
  await expect(section(page, 'Invitations')).toContainText('"<b>bold</b>"@example.invalid');
  await expect(page.locator('main img, main b')).toHaveCount(0);
  await inspect(page, 'hostile-names');
});

test('a long list is filtered by name, role or id, as people type them', async ({ page, glacier }) => {
  const zoe: ProjectMember = { ...developer('Zoë Åkesson'), roles: ['project-administrator', 'developer'] };
  const others = Array.from({ length: 255 }, (_, n) => developer(`Researcher ${n}`));
  await page.route('**/members', roster(glacier, [zoe, ...others]));
  await page.goto(`/projects/${glacier}`);
  const members = section(page, 'Members');
  await expect(members.getByRole('listitem')).toHaveCount(256);

  const filter = page.getByRole('searchbox', { name: 'Filter members' });
  for (const text of [' AKESSON  zoe ', 'admin', zoe.party_id]) {
    await filter.fill('nobody');
    await expect(members).toContainText('Nobody matches this filter');
    await filter.fill(text);
    await expect(members.getByRole('listitem')).toHaveText([/Zoë Åkesson/]);
  }
  await filter.fill('researcher 25');
  await expect(members.getByRole('status')).toHaveText('8 of 256');
  await inspect(page, 'filter');
});

test('the page does not poll', async ({ page, glacier }) => {
  await page.clock.install();
  await page.goto(`/projects/${glacier}`);
  await expect(section(page, 'Invitations').getByRole('listitem')).toHaveCount(2);
  await expect(button(page, 'Refresh')).toHaveAttribute('aria-busy', 'false');

  const asked: string[] = [];
  page.on('request', (request) => asked.push(new URL(request.url()).pathname));
  await page.clock.runFor('01:00:00');
  // Any earlier request has been reported by the time that this one is answered.
  await page.evaluate(() => fetch('/openapi.yaml'));
  expect(asked).toEqual(['/openapi.yaml']);
});
