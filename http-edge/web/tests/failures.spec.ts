import { expect, type Route } from '@playwright/test';

import { button, example, inspect, problem, section, title, without } from './support/page.ts';
import { test } from './support/test.ts';

const failures = [
  { respond: problem(503, 'stale_authority'), says: 'cannot confirm current membership', retry: true },
  { respond: problem(503, 'unavailable'), says: 'is not answering', retry: true },
  { respond: problem(429, 'rate_limited'), says: 'too often', retry: true },
  {
    respond: (route: Route) => route.fulfill({ status: 502, body: '<h1>Bad gateway' }),
    says: 'not answering',
    retry: true,
  },
  { respond: (route: Route) => route.abort(), says: 'could not be reached', retry: true },
  { respond: problem(404, 'not_found'), says: 'This is unavailable', retry: false },
  { respond: problem(401, 'unauthenticated'), says: 'Sign in again', retry: false },
];

const sections = [
  { name: 'Members', read: 'members', other: 'Invitations', otherRead: 'invitations' },
  { name: 'Invitations', read: 'invitations', other: 'Members', otherRead: 'members' },
];

for (const { name, read, other, otherRead } of sections) {
  test(`${name} fails on its own, says why, and never looks empty`, async ({ page, glacier }) => {
    await page.route(`**/${otherRead}`, example(otherRead));
    await page.goto(`/projects/${glacier}`);
    const failing = section(page, name);
    await expect(failing.getByRole('listitem').first()).toBeVisible();

    for (const { respond, says, retry } of failures) {
      await page.route(`**/${read}`, respond);
      await button(page, 'Refresh').click();
      await expect(failing.getByRole('alert')).toContainText(says);
      await expect(failing.getByRole('button', { name: 'Try again' })).toHaveCount(Number(retry));
      await expect(failing.getByRole('listitem')).toHaveCount(0);
      await expect(failing).not.toContainText(/No members|No pending|Nobody/);
      await expect(section(page, other).getByRole('listitem')).toHaveCount(2);
    }
  });

  test(`${name} recovers on a retry`, async ({ page, glacier }) => {
    await page.route(`**/${read}`, problem(503, 'stale_authority'), { times: 1 });
    await page.goto(`/projects/${glacier}`);
    await expect(section(page, other).getByRole('listitem').first()).toBeVisible();
    await expect(section(page, name).getByRole('alert')).toBeVisible();
    await inspect(page, `${read}-error`);

    await button(page, 'Try again').click();
    await expect(section(page, name).getByRole('listitem').first()).toBeVisible();
  });
}

for (const [name, read, property] of [
  ['Members', '/members', 'membership_complete'],
  ['Members', '/members', 'asserted_name'],
  ['Invitations', '/invitations', 'items'],
  ['Your access', '', 'capabilities'],
] as const) {
  test(`a reply without ${property} is an error`, async ({ page, glacier }) => {
    await page.route(`**/api/v1/projects/${glacier}${read}`, without(property));
    await page.goto(`/projects/${glacier}`);
    await expect(section(page, name).getByRole('alert')).toContainText('answer was incomplete');
  });
}

test('a refused section makes the page ask again what it may show', async ({ page, glacier }) => {
  await page.route('**/members', problem(503, 'unavailable'));
  await page.goto(`/projects/${glacier}`);
  await expect(section(page, 'Invitations').getByRole('listitem')).toHaveCount(2);

  await page.route('**/api/v1/projects/**', problem(404, 'not_found'));
  await button(page, 'Try again').click();
  await expect(title(page)).toHaveText('Project unavailable');
  await expect(page.getByRole('main')).not.toContainText('example.invalid');
});
