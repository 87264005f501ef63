<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ urn(absolute(page)) }}</id>
  <title type="text">{{ title }} – {{ settings.name }}</title>
  <updated>{{ timestamp(updated) }}</updated>
  <author><name>{{ settings.name }}</name></author>
  <link rel="self" type="application/atom+xml" href="{{ request.url }}"/>
  <link rel="alternate" type="text/html" href="{{ absolute(page) }}"/>
  {% for item in items %}
  {% set summary = view.summary(item) %}
  <entry>
    <id>{{ urn(item.arrival.name, item.time) }}</id>
    <title type="text">{{ "Changed: " if item.is_change }}{{ item.title }}</title>
    <link rel="alternate" href="{{ absolute(link(item, summary)) }}"/>
    <updated>{{ timestamp(item.time) }}</updated>
    <category scheme="urn:striver:topic" term="{{ view.topics[item.topic].label }}"/>
    <category scheme="urn:striver:news" term="{{ 'changed' if item.is_change else 'first story' if item.is_first else 'new' }}"/>
    <summary type="text">{{ summary.text }}</summary>
  </entry>
  {% endfor %}
</feed>
