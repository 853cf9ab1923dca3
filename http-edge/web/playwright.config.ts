import { execFileSync } from 'node:child_process';

import { defineConfig } from '@playwright/test';

const chromium = execFileSync('sh', ['-c', 'command -v "${CHROMIUM:-chromium}"'], { encoding: 'utf8' }).trim();

export default defineConfig({
  testDir: 'tests',
  tsconfig: 'tsconfig.json',
  // Each worker starts a suite of its own.
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    locale: 'en-GB',
    timezoneId: 'UTC',
    viewport: { width: 1200, height: 800 },
    screenshot: 'only-on-failure',
    launchOptions: { executablePath: chromium, args: ['--disable-gpu', '--disable-quic'] },
  },
});
