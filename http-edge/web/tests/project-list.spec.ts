import { expect } from '@playwright/test';

import { button, inspect, json, problem, section, title, without } from './support/page.ts';
import { test } from './support/test.ts';

const list = '**/api/v1/me/projects?*';

test('a Project is reached by keyboard alone', async ({ page, glacier }) => {
  await page.goto('/');
  await expect(page.getByRole('listitem')).toHaveText([
    'Baltic Sea currentsAdministrator',
    'Glacier modelsAdministrator',
    'Protein folding atlasDeveloper',
  ]);
  await expect(title(page)).toBeFocused();
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) {
    await page.keyboard.press(key);
  }
  await expect(page).toHaveURL(`/projects/${glacier}`);
  await expect(title(page)).toHaveText('Glacier models');
  await expect(title(page)).toBeFocused();

  await page.goBack();
  await expect(page.getByRole('listitem')).toHaveCount(3);
  await inspect(page, 'projects');
});

test("a Project's own link works while the list fails", async ({ page, glacier }) => {
  await page.route(list, problem(503, 'stale_authority'));
  await page.goto(`/projects/${glacier}`);
  await expect(section(page, 'Members')).toContainText('Bob Okafor');

  await page.getByRole('link', { name: 'All Projects' }).click();
  await expect(page.getByRole('alert')).toContainText('Could not load your Projects');
  await expect(page.getByText('No Projects yet')).toHaveCount(0);
  await inspect(page, 'projects-error');

  await page.route(list, without('next_cursor'));
  await button(page, 'Try again').click();
  await expect(page.getByRole('alert')).toContainText('answer was incomplete');

  await page.unroute(list);
  await button(page, 'Try again').click();
  await expect(page.getByRole('listitem')).toHaveCount(3);
});

test('pages add up, and one that fails leaves those before it', async ({ page, glacier }) => {
  await page.route(list, (route) => route.continue({ url: route.request().url().replace('limit=100', 'limit=2') }));
  await page.goto('/');
  await expect(page.getByRole('listitem')).toHaveCount(2);

  await page.route(list, problem(503, 'stale_authority'), { times: 1 });
  await button(page, 'Show more Projects').click();
  await expect(page.getByRole('alert')).toContainText('Could not load more Projects');
  await expect(page.getByRole('listitem')).toHaveCount(2);

  await button(page, 'Try again').click();
  await expect(page.getByRole('listitem')).toHaveCount(3);
  await expect(page.getByRole('link', { name: 'Glacier models' })).toHaveAttribute('href', `/projects/${glacier}`);
  await expect(button(page, 'Show more Projects')).toHaveCount(0);
});

test('an empty page that is not the last is not called empty', async ({ page, glacier }) => {
  await page.route(list, json({ items: [], next_cursor: glacier }));
  await page.goto('/');
  await expect(button(page, 'Show more Projects')).toBeVisible();
  await expect(page.getByText('No Projects yet')).toHaveCount(0);
});
