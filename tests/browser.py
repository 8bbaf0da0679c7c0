# SPDX-License-Identifier: MIT
"""Debian's Chromium, with no window and no network, for the page of perfgate report."""

import json

CSS = "css selector"


class Browser:
    def __init__(self):
        # Tests are collected on machines that lack it.
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        self.keys = webdriver.Keys
        options = webdriver.ChromeOptions()
        # The sandbox refuses root, and this opens only our own files.
        for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                     "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.actions = lambda: webdriver.ActionChains(self.driver)

    def close(self):
        self.driver.quit()

    def open(self, path, width=1280, height=900, scheme="light", place=""):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get(path.resolve().as_uri() + place)

    def find(self, selector):
        return self.driver.find_element(CSS, selector)

    def all(self, selector):
        return self.driver.find_elements(CSS, selector)

    def value(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                          selector)

    def lines(self, selector):
        """The text of each cell, in each line of the tables in that element."""
        return self.value("[...document.querySelectorAll(arguments[0] + ' tr')]"
                          ".map(line => [...line.cells].map(cell => cell.textContent))", selector)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def console(self):
        """What the console has had since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The same for the addresses that were asked for, but for the pages themselves."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"
                and event["params"]["documentURL"].startswith("file:")
                and event["params"]["request"]["url"] != event["params"]["documentURL"]]
