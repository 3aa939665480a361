import { type LucideIcon, Monitor, Smartphone, Tablet } from "lucide-react";
import { createStore } from "../state/store";

export type Width = { name: string; icon: LucideIcon; pixels?: number };

const FULL: Width = { name: "Full", icon: Monitor };

export const WIDTHS: Width[] = [
  { name: "Phone", icon: Smartphone, pixels: 390 },
  { name: "Tablet", icon: Tablet, pixels: 820 },
  FULL,
];

export const canvasWidth = createStore(FULL);
