import type { TokenUse as Use } from "../../generated/protocol";
import { Disclosure } from "../parts/Disclosure";
import { useApp } from "../state/app";

const MEASURES: [keyof Use, string][] = [
  ["input", "Input"],
  ["cached", "of which cached"],
  ["output", "Output"],
  ["calls", "Model calls"],
];

export function TokenUse() {
  const { lastTurn, total } = useApp((state) => state.conversation);
  if (total.calls === 0) return null;
  return (
    <Disclosure className="token-use" summary="Token use">
      <table>
        <thead>
          <tr>
            <td />
            <th scope="col">Last turn</th>
            <th scope="col">In all</th>
          </tr>
        </thead>
        <tbody>
          {MEASURES.map(([measure, label]) => (
            <tr key={measure}>
              <th scope="row">{label}</th>
              <td>{lastTurn[measure].toLocaleString()}</td>
              <td>{total[measure].toLocaleString()}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Disclosure>
  );
}
