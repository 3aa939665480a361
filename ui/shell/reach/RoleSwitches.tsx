import type { Role } from "../../generated/protocol";
import { ROLES } from "./words";

type Props = { roles: Role[]; enabled: Role[]; change(role: Role, enabled: boolean): void };

export function RoleSwitches({ roles, enabled, change }: Props) {
  return (
    <fieldset className="switches">
      <legend className="hint">The agent may use it</legend>
      {roles.map((role) => (
        <label key={role}>
          <input
            type="checkbox"
            checked={enabled.includes(role)}
            onChange={(event) => change(role, event.target.checked)}
          />
          {ROLES[role]}
        </label>
      ))}
    </fieldset>
  );
}
