import { createRoot } from "react-dom/client";
import { App } from "./App";
import { connect } from "./host/transport";
import { followDrops } from "./images/intake";
import { interceptThefts } from "./stage/focus";
import { lookForModelsOnReturn } from "./state/discovery";
import { followMenu } from "./state/menu";
import "./styles/index.css";

interceptThefts();
followMenu();
followDrops();
lookForModelsOnReturn();
connect();
createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
