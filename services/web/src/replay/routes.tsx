import { history } from "../history/Hands";
import { type PageProps, type Route, SIGNED_IN } from "../shell/router";
import { ReplayViewer } from "./ReplayViewer";

function ReplayPage({ id: handId }: PageProps) {
  return (
    <ReplayViewer
      fetchPart={async (request) => (await history.replayHand({ handId, ...request })).replay}
      fetchRecord={() => history.exportHand({ handId })}
    />
  );
}

export const replayRoutes: Route[] = [
  { path: "/replay/*", Page: ReplayPage, roles: SIGNED_IN, fullScreen: true },
];
