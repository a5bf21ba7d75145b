import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useId } from "react";
import type { Problem } from "@/lib/outcome";
import type { Session } from "@/lib/api/timeliness";
import { api, type ApiError } from "./api";
import { Button } from "./button";
import { Notice } from "./notice";
import { ProblemNotice } from "./problem-notice";

const STALE_GROUPS = "stale-groups";
const WAITING_MS = 1500;
const WATCHING_MS = 20_000;

const needsSignIn = (problem: Problem | null | undefined): boolean => problem?.code === "unauthenticated";

/** The server's words for an ended session are for scripts. */
function forPeople(problem: Problem): Problem {
  const detail = "Your session has ended. What you typed is kept: sign in again to go on.";
  return needsSignIn(problem) && problem.reason !== STALE_GROUPS ? { ...problem, detail } : problem;
}

/** What stands between the session and an approval: undefined until that is known, and null if nothing does. */
function useObstacle(): Problem | null | undefined {
  const { data } = useQuery<Problem | null, ApiError>({
    // Each reader asks for itself: an answer from before a refusal would say that all is well.
    queryKey: ["session", useId()],
    queryFn: () =>
      api<Session>("/session").then(
        ({ obstacle }) => obstacle,
        (error: ApiError) => (needsSignIn(error.problem) ? error.problem : Promise.reject(error)),
      ),
    gcTime: 0,
    refetchInterval: ({ state }) => (state.data ? WAITING_MS : WATCHING_MS),
    refetchOnWindowFocus: true,
  });
  return data;
}

/** In another window, so that this page stays as it is, with all that was typed. */
function SignInAgain(): ReactNode {
  return (
    <Button size="small" className="self-start" onClick={() => window.open("/signin?again")}>
      Sign in again
    </Button>
  );
}

/** Says before anyone types that the form would be refused. */
export function SessionNotice({ takesStaleGroups = false }: { takesStaleGroups?: boolean }): ReactNode {
  const obstacle = useObstacle();
  if (!obstacle || (takesStaleGroups && obstacle.reason === STALE_GROUPS)) return null;
  return (
    <div role="status" className="order-first">
      <ProblemNotice problem={forPeople(obstacle)}>{needsSignIn(obstacle) && <SignInAgain />}</ProblemNotice>
    </div>
  );
}

function UntilSignedIn({ problem }: { problem: Problem }): ReactNode {
  return useObstacle() === null ? (
    <Notice tone="good" role="status">
      You are signed in again. Nothing has been done yet: click again if you still want it.
    </Notice>
  ) : (
    <ProblemNotice tone="danger" problem={forPeople(problem)}>
      <SignInAgain />
    </ProblemNotice>
  );
}

/** Why an action failed, with the way back in if the session is the cause. */
export function ActionFailure({ error: { problem } }: { error: ApiError }): ReactNode {
  return needsSignIn(problem) ? <UntilSignedIn problem={problem} /> : <ProblemNotice tone="danger" problem={problem} />;
}
