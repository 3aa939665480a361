import { type ComponentProps, type ReactNode, type SubmitEvent, useState } from "react";
import { Button } from "../parts/Button";
import { Field } from "../parts/Field";
import { FormProblem, useSubmission } from "../parts/submission";
import { closePane } from "../state/layout";

type Props = {
  field: ComponentProps<typeof Field>;
  initial?: string;
  verb: string;
  /** For an action that may take a while. */
  doing?: string;
  children?: ReactNode;
  action(value: string): Promise<unknown>;
};

export function OneFieldForm({ field, initial = "", verb, doing = verb, action, children }: Props) {
  const [value, setValue] = useState(initial);
  const { busy, problem, submit } = useSubmission();

  function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    submit(() => action(value.trim()));
  }

  return (
    <form className="form" onSubmit={onSubmit}>
      <Field
        {...field}
        value={value}
        aria-invalid={problem !== null}
        onChange={(event) => setValue(event.target.value)}
      />
      <FormProblem problem={problem} />
      <div className="actions">
        <Button type="submit" tone="primary" disabled={busy || !value.trim()}>
          {busy ? doing : verb}
        </Button>
        {children}
        <Button onClick={closePane}>Cancel</Button>
      </div>
    </form>
  );
}
