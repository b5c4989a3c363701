document.documentElement.classList.add("script");
all("table.sortable").forEach(startSorting);
all("[data-filter]").forEach(startFilter);
all(".opener").forEach(startUnfolding);
all("[data-rest]").forEach((rest) => foldRest(rest));
page.tracks?.forEach(startPlaces);
if (byId("map")) new PlaceMap();
all("[data-figure]").forEach(startFigure);
// A click on a link to the present address changes nothing, so it is heard apart.
document.addEventListener("click", ({ target }) => revealAlert(target.closest("a[href^='#']")?.hash));
addEventListener("hashchange", () => revealAlert(location.hash));
revealAlert(location.hash);
