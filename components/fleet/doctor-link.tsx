import Link from "next/link";
import type { ReactNode } from "react";

export function DoctorLink(): ReactNode {
  return (
    <Link href="/doctor" prefetch={false} className="link">
      Run the checks
    </Link>
  );
}
