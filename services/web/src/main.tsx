import "./ui/theme.css";
import "./ui/controls.css";
import { render } from "preact";
import { ROUTES } from "./routes";
import { App } from "./shell/App";

const root = document.getElementById("app");
if (root) render(<App routes={ROUTES} />, root);
