<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ settings.name[:16] }}</ShortName>
  <Description>Search {{ settings.name }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ url_for("static", filename="icon.svg", _external=true) }}</Image>
  <Url type="text/html" template="{{ url_for('pages.search', _external=true) }}?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" template="{{ url_for('discovery.suggest', _external=true) }}?q={searchTerms}"/>
</OpenSearchDescription>
