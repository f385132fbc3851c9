// A development server: it reads the page anew for each request.
const fs = require("node:fs/promises");
const http = require("node:http");
const path = require("node:path");

http
  .createServer(async (request, response) => {
    const url = new URL(request.url, "http://localhost");
    if (url.pathname === "/") {
      const page = await fs.readFile(path.join(__dirname, "public/index.html"));
      response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(page);
    } else if (url.pathname === "/share") {
      const cents = Math.round(url.searchParams.get("total") * 100);
      const each = Math.ceil(cents / url.searchParams.get("people")) / 100;
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ each }));
    } else {
      response.writeHead(404).end();
    }
    console.log(request.method, request.url, response.statusCode);
  })
  .listen(3000, "127.0.0.1");
