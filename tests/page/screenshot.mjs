// Run by ./screenshot, in a copy of contrib/example.
import { launch, openTab, serve } from "./harness.mjs";
import { tellStory } from "./story.mjs";

const [path, colorScheme] = process.argv.slice(2);
tellStory();
const server = await serve();
const browser = await launch();
const viewport = { width: 1280, height: 842 };
const { page, audit } = await openTab(browser, server.url, { colorScheme, viewport });
await page.goto(server.link);
await page.locator(".placed .finding").first().waitFor();
await page.screenshot({ path });
audit();
await browser.close();
await server.stop();
