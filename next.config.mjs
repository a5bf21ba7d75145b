/** @type {import("next").NextConfig} */
export default {
  poweredByHeader: false,
  outputFileTracingRoot: import.meta.dirname,
  images: { unoptimized: true },
  // `npm run typecheck` does this, so that a first `npm run demo` doesn't wait for it.
  typescript: { ignoreBuildErrors: true },
};
