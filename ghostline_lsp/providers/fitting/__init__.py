"""Makes a request into one that the service will take. The history itself is never changed here."""
