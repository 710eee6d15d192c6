import { csrfToken } from "./common/api.js";

// The routes alone. Swagger UI's own layout brings a second title and a second <main>.
const routesOnly = ({ React: { createElement } }) => ({
  components: {
    Routes({ getComponent, specSelectors }) {
      if (specSelectors.paths()?.size) return createElement("div", { className: "swagger-ui" }, createElement(getComponent("operations", true)));
      const failed = specSelectors.loadingStatus() === "failed";
      return createElement("p", { role: "status" }, failed ? "The routes could not be loaded. Reload the page." : "Loading…");
    },
  },
});

const domNode = document.getElementById("api");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  plugins: [routesOnly],
  layout: "Routes",
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": csrfToken() } }),
});
