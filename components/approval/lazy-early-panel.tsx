"use client";

import dynamic from "next/dynamic";
import { untilLoaded } from "@/components/ui/until-loaded";

/** Only a preview's page has it. A server component's own import would put its code into every plan's page. */
export const EarlyPanel = dynamic(async () => (await untilLoaded(() => import("./early-panel"))).EarlyPanel);
