"""The full-screen chat. It draws events and relays answers; the runtime decides."""
