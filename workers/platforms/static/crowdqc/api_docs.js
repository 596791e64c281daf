const reference = document.getElementById("reference");
SwaggerUIBundle({
  domNode: reference,
  url: reference.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: 0,
  // By default Swagger shows a badge fetched from its makers' site.
  validatorUrl: null,
});
