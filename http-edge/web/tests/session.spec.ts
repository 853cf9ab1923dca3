import { expect } from '@playwright/test';

import { button, inspect, problem, returnToWindow, section, title } from './support/page.ts';
import { awaitProject, newUsername, signIn } from './support/teams.ts';
import { test } from './support/test.ts';

test('a person follows a link, signs in, accepts the policy and arrives there', async ({ page, request }) => {
  await signIn(request, 'alice');
  const id = await awaitProject(request, 'Glacier models');

  const response = await page.goto(`/projects/${id}`);
  expect(response?.headers()['content-security-policy']).toContain("default-src 'none'");
  await expect(title(page)).toHaveText('Sign in to Roster');
  await inspect(page, 'sign-in');
  await page.getByRole('link', { name: 'Sign in' }).click();
  await page.getByText('Carol Nguyen').click();

  await expect(title(page)).toHaveText('Acceptable-use policy');
  await inspect(page, 'policy');
  await button(page, 'Accept and continue').click();

  await expect(title(page)).toHaveText('Glacier models');
  await expect(page).toHaveTitle('Glacier models · Roster');
});

test('an acceptance that was not recorded says so, and can be repeated', async ({ page }) => {
  await page.goto(`/auth/login?login_hint=${newUsername()}`);
  await page.route('**/policy-acceptance', problem(409, 'conflict'), { times: 1 });
  await button(page, 'Accept and continue').click();
  await expect(page.getByRole('alert')).toContainText('The policy has just changed');

  await button(page, 'Accept and continue').click();
  await expect(page.getByText('No Projects yet')).toBeVisible();
  await inspect(page, 'projects-empty');
});

test('a failed sign-in shows the reason and gives no session', async ({ page }) => {
  await page.goto('/auth/callback?code=unknown&state=unknown');
  await expect(title(page)).toHaveText('You are not signed in');
  await page.goto('/');
  await expect(title(page)).toHaveText('Sign in to Roster');
});

test('signing in stays on offer while the session is checked again', async ({ page }) => {
  await page.goto('/');
  await expect(title(page)).toHaveText('Sign in to Roster');
  await page.route('**/api/v1/me', () => {});
  await Promise.all([page.waitForRequest('**/api/v1/me'), returnToWindow(page)]);
  await page.getByRole('link', { name: 'Sign in' }).click();
  await expect(page.getByText('Carol Nguyen')).toBeVisible();
});

test('an outage is not shown as being signed out', async ({ page, glacier }) => {
  await page.route('**/api/v1/me', problem(503, 'unavailable'), { times: 1 });
  await page.goto(`/projects/${glacier}`);
  await expect(page.getByRole('alert')).toContainText('Could not load your account');
  await inspect(page, 'account-error');

  await button(page, 'Try again').click();
  await expect(title(page)).toHaveText('Glacier models');
});

test('signing out ends the session, and a failure to do so is not hidden', async ({ page, glacier }) => {
  await page.goto(`/projects/${glacier}`);
  await page.route('**/auth/logout', problem(503, 'unavailable'), { times: 1 });
  await page.getByRole('button', { name: 'Account' }).click();
  await button(page, 'Sign out').click();
  await expect(page.getByRole('alert')).toContainText('Signing out did not finish');
  await inspect(page, 'account-menu');

  await button(page, 'Sign out').click();
  await expect(title(page)).toHaveText('Sign in to Roster');
  await expect(page).toHaveURL('/');
  expect((await page.request.get('/api/v1/me')).status()).toBe(401);
});

test('signing out on all devices ends the other sessions', async ({ page, request, own }) => {
  await signIn(request, own.username);
  await page.goto('/');
  await page.getByRole('button', { name: 'Account' }).click();
  await button(page, 'Sign out on all devices').click();
  await expect(title(page)).toHaveText('Sign in to Roster');
  expect((await request.get('/api/v1/me')).status()).toBe(401);
});

test('a session that ends during a visit leads back to signing in', async ({ page, context, glacier }) => {
  await page.route('**/members', problem(503, 'unavailable'), { times: 1 });
  await page.goto(`/projects/${glacier}`);
  await expect(section(page, 'Invitations').getByRole('listitem')).toHaveCount(2);

  await context.clearCookies();
  await button(page, 'Try again').click();
  await expect(title(page)).toHaveText('Sign in to Roster');
});

test('nothing of one user is shown to the next', async ({ page, glacier }) => {
  await page.goto(`/projects/${glacier}`);
  await expect(page.getByText('ingrid.holm@example.invalid')).toBeVisible();
  await expect(section(page, 'Members')).toContainText('Carol Nguyen');

  // Bob signs in from another window. His reads never finish, so whatever shows can only be Alice's.
  await page.route('**/api/v1/projects/**', () => {});
  await signIn(page.request, 'bob');
  await returnToWindow(page);

  await expect(page.getByRole('button', { name: 'Account' })).toContainText('Bob Okafor');
  await expect(section(page, 'Members')).toContainText('Loading');
  await expect(page.getByRole('main')).not.toContainText(/Glacier|Carol|ingrid/);
  await inspect(page, 'loading');
});
