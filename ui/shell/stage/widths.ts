import { type LucideIcon, Monitor, Smartphone, Tablet } from "lucide-react";
import type { CanvasWidth } from "../../generated/protocol";
import { useApp } from "../state/app";

export type Width = { id: CanvasWidth; name: string; icon: LucideIcon; pixels?: number };

export const WIDTHS: Record<CanvasWidth, Width> = {
  phone: { id: "phone", name: "Phone", icon: Smartphone, pixels: 390 },
  tablet: { id: "tablet", name: "Tablet", icon: Tablet, pixels: 820 },
  full: { id: "full", name: "Full", icon: Monitor },
};

export const useWidth = () => WIDTHS[useApp((state) => state.width)];
