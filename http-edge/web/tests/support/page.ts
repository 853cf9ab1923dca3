// Looking at the page, and giving it answers that are hard to get from a healthy suite.

import { readFileSync } from 'node:fs';

import { AxeBuilder } from '@axe-core/playwright';
import { expect, test, type Page, type Route } from '@playwright/test';

export const section = (page: Page, name: string) => page.getByRole('region', { name });
export const title = (page: Page) => page.getByRole('heading', { level: 1 });
export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

/** What a browser does when its window comes to the front. */
export const returnToWindow = (page: Page) => page.evaluate(() => dispatchEvent(new Event('focus')));

const looks = [
  { colorScheme: 'dark', width: 320 },
  { colorScheme: 'light', width: 1200 },
] as const;

/**
 * Requires no axe violation and no sideways scrolling, in dark on a small phone and in light on a desktop.
 * It leaves a picture of each in test-results/states.
 */
export async function inspect(page: Page, state: string): Promise<void> {
  for (const { colorScheme, width } of looks) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const path = `${test.info().project.outputDir}/states/${state}-${colorScheme}.png`;
    await page.screenshot({ path, fullPage: true, caret: 'initial' });
    // There are no frames, so axe need not open a second page to join their results.
    const { violations } = await new AxeBuilder({ page })
      .options({ resultTypes: ['violations'] })
      .setLegacyMode()
      .analyze();
    expect(violations, `${state}, ${colorScheme}`).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
}

type Responder = (route: Route) => Promise<void>;

export const json =
  (body: unknown): Responder =>
  (route) =>
    route.fulfill({ json: body });

export const problem =
  (status: number, code: string): Responder =>
  (route) =>
    route.fulfill({
      status,
      contentType: 'application/problem+json',
      json: { type: 'about:blank', title: code, status, code, detail: code },
    });

/** The edge's real answer, less one property. */
export const without =
  (property: string): Responder =>
  async (route) => {
    const body: unknown = JSON.parse(await (await route.fetch()).text(), (key, value: unknown) =>
      key === property ? undefined : value,
    );
    await route.fulfill({ json: body });
  };

export function example(name: string): Responder {
  const file = new URL(`../../../../contracts/httpapi/examples/${name}.json`, import.meta.url);
  return json(JSON.parse(readFileSync(file, 'utf8')));
}
