import { createRoot } from "react-dom/client";
import { App } from "./App";
import { connect } from "./host/transport";
import { followMenu } from "./state/menu";
import "./styles/index.css";

followMenu();
connect();
createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
