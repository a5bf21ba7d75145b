import { CircleDot, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { RiskLevel } from "@/lib/plan/review/risk";

export const RISK_ICONS: Record<RiskLevel, ReactNode> = {
  danger: <OctagonAlert className="text-danger" />,
  caution: <TriangleAlert className="text-warn" />,
  routine: <CircleDot className="text-accent" />,
  none: <CircleDot className="text-muted" />,
};
