package github

// ParseEvent spares tests a file for each of many payloads.
var ParseEvent = parseEvent
