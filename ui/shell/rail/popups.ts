// The popups are fetched together, because they share most of their library's code.

export { AppsMenu } from "../apps/AppsMenu";
export { ModelPicker } from "../composer/ModelPicker";
export { WidthMenu } from "../stage/WidthMenu";
