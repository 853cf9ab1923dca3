// The fixtures that every test is given.

import { test as base, expect } from '@playwright/test';

import { startSuite, type Suite } from './suite.ts';
import { awaitProject, manager, newUsername, signIn, Team } from './teams.ts';

interface OwnProject {
  id: string;
  username: string;
  team: Team;
}

interface Fixtures {
  /** The id of the demo's "Glacier models", with its administrator signed in. For reading only. */
  glacier: string;
  /** A new Project, "Tide gauges", with its only member, a new administrator, signed in. */
  own: OwnProject;
}

export const test = base.extend<Fixtures, { suite: Suite }>({
  suite: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, provide) => {
      await using suite = await startSuite();
      await provide(suite);
    },
    { scope: 'worker', timeout: 120_000 },
  ],

  baseURL: ({ suite }, provide) => provide(suite.edgeUrl),

  // Any test fails if the page throws or breaks its content security policy.
  page: async ({ page }, provide) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    await page.addInitScript(() => {
      addEventListener('securitypolicyviolation', (event) => {
        reportError(new Error(`${event.effectiveDirective} blocked ${event.blockedURI} at ${event.documentURI}`));
      });
    });
    await provide(page);
    expect(faults).toEqual([]);
  },

  glacier: async ({ context }, provide) => {
    await signIn(context.request, 'alice');
    await provide(await awaitProject(context.request, 'Glacier models'));
  },

  own: async ({ context, suite }, provide) => {
    const [username, team] = [newUsername(), new Team(suite)];
    await signIn(context.request, username);
    await team.create('Tide gauges');
    await team.grant(username, manager);
    await provide({ id: await awaitProject(context.request, 'Tide gauges'), username, team });
  },
});
