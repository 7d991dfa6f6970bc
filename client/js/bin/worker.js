#!/usr/bin/env node
import { main } from "../dist/node/main.js";

process.exit(await main(process.argv.slice(2)));
