// First, so that the connection opens while React loads.
import "./host/transport";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { followDrops } from "./images/intake";
import { interceptThefts } from "./stage/focus";
import { lookForModelsOnReturn } from "./state/discovery";
import { followMenu } from "./state/menu";

interceptThefts();
followMenu();
followDrops();
lookForModelsOnReturn();
createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
