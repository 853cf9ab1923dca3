// Signing in through an OpenID provider that was not written for Roster.

import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';

import { expect, test } from '@playwright/test';
import { Provider } from 'oidc-provider';

import { button, section, title } from './support/page.ts';
import { freePort, listen, startSuite } from './support/suite.ts';

const name = 'Alice <script>alert(1)</script> Ångström';

function newProvider(issuer: string, edgeUrl: string, secret: string): Provider {
  // Claims keep their default place: the name is at the userinfo endpoint, and not in the ID token.
  return new Provider(issuer, {
    clients: [{ client_id: 'roster-test', client_secret: secret, redirect_uris: [`${edgeUrl}/auth/callback`] }],
    claims: { openid: ['sub'], profile: ['name'] },
    cookies: { keys: [randomUUID()] },
    pkce: { required: () => true },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, name }) }),
  });
}

test('a person signs in through oidc-provider and is matched to their Projects', async ({ page }) => {
  test.slow();
  await using server = createServer();
  const issuer = `http://127.0.0.1:${await listen(server)}`;
  const [edgePort, secret] = [await freePort(), randomUUID()];
  const handle = newProvider(issuer, `http://127.0.0.1:${edgePort}`, secret).callback();
  server.on('request', (request, response) => void handle(request, response));
  await using suite = await startSuite({
    STACK_PORT: String(edgePort),
    OIDC_ISSUER: issuer,
    OIDC_CLIENT_ID: 'roster-test',
    OIDC_CLIENT_SECRET: secret,
  });
  // The provider's pages link to a web font.
  await page.route(
    (url) => url.hostname !== '127.0.0.1',
    (route) => route.abort(),
  );

  await page.goto(`${suite.edgeUrl}/auth/login`);
  await page.getByRole('link', { name: 'Cancel' }).click();
  await expect(title(page)).toHaveText('You are not signed in');

  await page.goto(`${suite.edgeUrl}/auth/login?login_hint=alice`);
  await expect(page.getByPlaceholder('Enter any login')).toHaveValue('alice');
  await page.getByPlaceholder('and password').fill('anything');
  await button(page, 'Sign-in').click();
  await button(page, 'Continue').click();
  await button(page, 'Accept and continue').click();

  // A first sign-in's Projects arrive with the next read of each.
  await expect(async () => {
    await button(page, 'Refresh').click();
    await page.getByRole('link', { name: 'Glacier models' }).click({ timeout: 1000 });
  }).toPass();
  await expect(title(page)).toHaveText('Glacier models');
  await expect(section(page, 'Members').getByRole('listitem')).toContainText([`${name} (you)`]);
  await page.close();
});
