import { createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { listen, type Listener } from "@/demo/listen";
import { type Html, markup, page, sendPage } from "./page";

export interface ChannelsOptions {
  /** Countersign's address. */
  home: string;
  /** Makes the secret of this name, or gives the one that was made before. */
  secret(name: string): string;
  /** Writes a secret where Countersign can read it. */
  secretFile(name: string, value: string): { file: string };
  preferredPort?: number;
}

export interface Channels extends Listener {
  /** The `notifications` section of Countersign's config. */
  config: object[];
}

interface SlackBlock {
  text?: { text: string };
  elements?: { text: string }[];
}

const CHANNELS = [
  {
    name: "production",
    type: "slack",
    about: "All news of the production cluster",
    match: { clusters: ["production"] },
  },
  { name: "staging", type: "slack", about: "All news of the staging cluster", match: { clusters: ["staging"] } },
  {
    name: "payments",
    type: "slack",
    about: "The payments namespace, in any cluster",
    match: { namespaces: ["payments"] },
  },
  {
    name: "on-call",
    type: "webhook",
    about: "A signed webhook for what needs a person now",
    events: ["drift", "failed", "guard-refused", "override"],
  },
];
const KEPT = 200;

const unescaped = (words: string): string =>
  words.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** As much of Slack's markup as Countersign uses, and mentions, so that one would show. */
function fromSlack(words: string, home: string): Html {
  const code = /^```([^]*)```$/.exec(words)?.[1];
  const parts = (code ?? words).split(/(\*?<[^>]*>\*?)/).map((part, index) => {
    if (index % 2 === 0) return unescaped(part);
    const [, target = "", label = target] = /<([^|>]*)(?:\|([^>]*))?>/.exec(part) ?? [];
    if (!target.startsWith(home)) return markup`<mark>${target}</mark>`;
    const link = markup`<a href="${target}">${unescaped(label)}</a>`;
    return part.startsWith("*") ? markup`<strong>${link}</strong>` : link;
  });
  return code === undefined ? markup`<p class="lines">${parts}</p>` : markup`<pre class="quote">${parts}</pre>`;
}

function isSigned({ headers }: IncomingMessage, body: string, key: string): boolean {
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  const wanted = Buffer.from(`v1,${createHmac("sha256", key).update(signed).digest("base64")}`);
  const given = Buffer.from(String(headers["webhook-signature"]));
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

/** Stands in for Slack and for a webhook's receiver, and shows what arrived. */
export async function startChannels({ home, secret, secretFile, preferredPort }: ChannelsOptions): Promise<Channels> {
  const channels = CHANNELS.map((channel) => ({
    ...channel,
    title: channel.type === "slack" ? `#${channel.name}` : channel.name,
    hook: `/hooks/${secret(`hook-${channel.name}`)}`,
    posts: [] as Html[],
  }));
  const signingKey = secret("signing-key");

  function read(type: string, request: IncomingMessage, body: string): Html[] | null {
    if (type === "slack") {
      const { blocks } = JSON.parse(body) as { blocks: SlackBlock[] };
      return blocks.flatMap((block) => block.elements ?? block.text ?? []).map((one) => fromSlack(one.text, home));
    }
    if (!isSigned(request, body, signingKey)) return null;
    const json = JSON.stringify(JSON.parse(body), null, 2);
    return [markup`<p><strong>Signature verified</strong></p><pre class="quote">${json}</pre>`];
  }

  function view(shown: (typeof channels)[number]): string {
    const tabs = channels.map(
      (one) => markup`<a class="button ${one === shown && "primary"}" href="/?channel=${one.name}"
        aria-current="${one === shown ? "page" : "false"}">${one.title} (${String(one.posts.length)})</a>`,
    );
    const none = markup`<p class="card padded">Nothing has arrived since the demo started. Approve a plan and merge it, then reload this page.</p>`;
    return page(
      shown.title,
      markup`<strong>Sample channels</strong><span class="muted">A stand-in for Slack and your webhook · <a href="${home}">Back to Countersign</a></span>`,
      markup`<nav class="row" aria-label="Channels">${tabs}</nav>
        <p class="muted">${shown.about}. Newest first; reload to see more.</p>${shown.posts.length > 0 ? shown.posts : none}`,
    );
  }

  const listener = await listen(async (request, response) => {
    const url = new URL(request.url ?? "/", listener.url);
    // Nobody signs in here, so another site must not be able to read by a rebound name.
    if (`http://${request.headers.host}` !== listener.url) return void response.writeHead(403).end();
    if (request.method !== "POST") {
      const shown = channels.find(({ name }) => name === (url.searchParams.get("channel") ?? channels[0]?.name));
      return shown ? sendPage(response, 200, view(shown)) : void response.writeHead(303, { location: "/" }).end();
    }
    const channel = channels.find(({ hook }) => hook === url.pathname);
    if (!channel) return void response.writeHead(404).end("no_service");
    const parts = read(channel.type, request, await text(request));
    if (!parts) return void response.writeHead(401).end("bad_signature");
    const time = new Date().toLocaleTimeString();
    channel.posts.unshift(markup`<article class="card padded post">${parts}<p class="muted">${time}</p></article>`);
    channel.posts.splice(KEPT);
    response.end("ok");
  }, preferredPort);

  const config = channels.map(({ name, type, match, events, hook }) => ({
    ...{ name, type, match, events },
    url: secretFile(`channel-${name}`, listener.url + hook),
    ...(type === "webhook" && { signingKey: secretFile("signing-key", signingKey) }),
  }));
  return { ...listener, config };
}
