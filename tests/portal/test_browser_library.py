from playwright.sync_api import expect

DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.querySelector(".drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_the_first_run_leads_from_an_upload_to_an_answer(visit):
    me = visit("newcomer")
    expect(me.page.get_by_role("heading", name="Add documents")).to_be_visible()
    me.page.evaluate(DROP, ["coffee.md", "# Coffee\n\nThe coffee machine is descaled every Friday."])
    me.button("Upload 1 file").click()
    expect(me.page.get_by_role("alert")).to_have_text("Choose who may read these files.")
    me.check_page()
    me.page.get_by_label("kitchen").check()
    me.button("Upload 1 file").click()
    expect(me.page.get_by_label("Your question")).to_be_visible()
    turn = me.ask("When is the coffee machine descaled?")
    expect(turn.locator("mark")).to_have_text("The coffee machine is descaled every Friday.")

    me.page.get_by_role("link", name="Library").click()
    me.page.wait_for_url("/library")
    me.page.set_input_files("[type=file]", {"name": "menu.pdf", "mimeType": "application/pdf", "buffer": b"no PDF"})
    me.page.get_by_label("kitchen").check()
    me.button("Upload 1 file").click()
    expect(me.page.locator(".document", has_text="menu.pdf")).to_contain_text("it may be damaged")
    me.check_page()
    me.page.get_by_label("State").select_option("ready")
    expect(me.page.locator(".document")).to_have_count(1)


def test_a_search_result_opens_a_document_whose_links_and_outline_work(visit):
    me = visit("teammate")
    me.page.goto("/search")
    me.page.get_by_label("Search the documents").fill("orientations")
    me.button("Search").click()
    me.page.wait_for_url("/search?*")
    best, pane = me.page.locator(".results li").first, me.page.locator("#pane")
    expect(best.locator("mark")).to_have_text("orientation")
    me.check_page()
    me.page.set_viewport_size({"width": 1100, "height": 500})
    best.get_by_role("link", name="Start here").click()
    pane.get_by_role("link", name="the codes").click()
    expect(pane.get_by_role("heading", name="Error codes")).to_be_in_viewport()
    me.button("Outline").click()
    pane.get_by_role("link", name="Promoting the standby").click()
    expect(pane.get_by_role("heading", name="Promoting the standby")).to_be_in_viewport()
    pane.get_by_role("button", name="Copy").first.click()
    assert me.clipboard() == "dbctl fence orders-primary"
    me.button("Back").click()
    expect(pane.get_by_role("heading", name="Error codes")).to_be_in_viewport()
