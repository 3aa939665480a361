import * as Popover from "@radix-ui/react-popover";
import { Check, Plus, Search, Star } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { send } from "../host/transport";
import { IconButton } from "../parts/Button";
import { contentProps, type Popup } from "../parts/popup";
import { count } from "../parts/words";
import { useApp } from "../state/app";
import { readCatalog, useCatalog } from "../state/catalog";
import { openPane } from "../state/layout";
import { attempt } from "../state/notices";
import { groupModels } from "./modelGroups";

const AUTO = "auto";
const ARROW_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** Arrow keys move from the search field through the rows, and Tab reaches the focused row's star. */
export function ModelPicker({ popup }: { popup: Popup }) {
  const catalog = useCatalog();
  const selected = useApp(({ model }) => (model.auto ? AUTO : model.active?.id));
  const [search, setSearch] = useState("");
  const [focused, setFocused] = useState(selected);
  /** Rows keep their places while the picker is open, so a star never moves from under the pointer. */
  const [pinned, setPinned] = useState<string[] | null>(null);
  const content = useRef<HTMLDivElement>(null);

  const query = search.trim();
  const groups = catalog ? groupModels({ ...catalog, favorites: pinned ?? catalog.favorites }, query) : [];
  const modelIds = groups.flatMap(({ models }) => models.map((model) => model.id));
  const offerAuto = modelIds.length > 0 ? !query : query !== "" && AUTO.startsWith(query.toLowerCase());
  const ids = offerAuto ? [AUTO, ...modelIds] : modelIds;
  const tabStop = ids.find((id) => id === focused) ?? ids[0];

  function select(id: string) {
    popup.close();
    attempt(send("model.select", { id }));
  }

  function setFavorite(id: string, favorite: boolean) {
    setPinned(pinned ?? catalog?.favorites ?? null);
    attempt(send("model.favorite", { id, favorite }).then(readCatalog));
  }

  function selectFirstMatch(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing || !query || !ids[0]) return;
    event.preventDefault();
    select(ids[0]);
  }

  function moveFocus(event: KeyboardEvent) {
    const step = ARROW_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [...(content.current?.querySelectorAll<HTMLElement>("input, .item") ?? [])];
    const here = stops.findIndex((stop) => stop.parentElement?.contains(document.activeElement));
    stops.at((here + step) % stops.length)?.focus();
  }

  function row(id: string, label: string) {
    const tabIndex = id === tabStop ? 0 : -1;
    const favorite = catalog?.favorites.includes(id) ?? false;
    return (
      <li key={id} onFocus={() => setFocused(id)}>
        <button
          type="button"
          className="item"
          tabIndex={tabIndex}
          aria-current={id === selected}
          onClick={() => select(id)}
        >
          <Check className="tick" />
          <span className="clipped">{label}</span>
          {id === AUTO && <span className="aside">Flect chooses</span>}
        </button>
        {id !== AUTO && (
          <IconButton
            className="mark"
            icon={Star}
            label={`Favourite ${label}`}
            title="Favourite"
            tabIndex={tabIndex}
            aria-pressed={favorite}
            onClick={() => setFavorite(id, !favorite)}
          />
        )}
      </li>
    );
  }

  function connect() {
    popup.close();
    openPane("settings");
  }

  return (
    <Popover.Root open onOpenChange={popup.dismiss}>
      <Popover.Anchor className="popup-anchor" />
      <Popover.Content
        ref={content}
        className="popup model-picker"
        aria-label="Choose a model"
        side="top"
        onKeyDown={moveFocus}
        {...contentProps(popup)}
      >
        <div className="model-search">
          <Search />
          <input
            aria-label="Search models"
            placeholder="Search models"
            autoComplete="off"
            spellCheck={false}
            value={search}
            onChange={(event) => setSearch(event.target.value)}
            onKeyDown={selectFirstMatch}
          />
        </div>
        <div key={query} className="model-list">
          {offerAuto && <ul>{row(AUTO, "Auto")}</ul>}
          {groups.map(({ label, models }) => (
            <div key={label}>
              <h2 className="popup-label">{label}</h2>
              <ul aria-label={label}>{models.map((model) => row(model.id, model.label))}</ul>
            </div>
          ))}
          {catalog && ids.length === 0 && (
            <p className="nothing">{query ? "No model matches." : "No model is connected."}</p>
          )}
        </div>
        <p className="visually-hidden" role="status">
          {query && count(modelIds.length, "model")}
        </p>
        <div className="model-footer">
          <button type="button" className="item" onClick={connect}>
            <Plus /> Connect a model…
          </button>
        </div>
      </Popover.Content>
    </Popover.Root>
  );
}
