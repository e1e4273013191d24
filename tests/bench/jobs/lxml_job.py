from lxml import etree

text = (
    "<all>"
    + "".join(f'<item n="{n}"><name>item {n}</name><price>{n % 97}</price></item>' for n in range(30_000))
    + "</all>"
)
style = etree.XSLT(
    etree.XML("""<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform"><x:template match="/"><dear>
    <x:for-each select="//item[price > 50]"><x:copy-of select="name"/></x:for-each>
    </dear></x:template></x:stylesheet>""")
)
for _ in range(12):
    tree = etree.fromstring(text)
    print(tree.xpath("sum(//price)"), len(etree.tostring(style(tree))))
