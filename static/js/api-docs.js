const page = document.getElementById("docs");
// With no validator address, the schema is sent nowhere.
SwaggerUIBundle({ domNode: page, url: page.dataset.schema, validatorUrl: null });
